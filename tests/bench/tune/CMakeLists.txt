hone_bench(tune main.cpp)
