constexpr int bias = 0;
