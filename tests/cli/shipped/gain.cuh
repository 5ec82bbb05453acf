constexpr float gain = 2;
