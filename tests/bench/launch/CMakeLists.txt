hone_bench(launch main.cpp instructions.cpp cpu.cpp plain_axpy.cpp $<$<BOOL:${HONE_HAS_CUDA}>:gpu.cpp>)
set_source_files_properties(plain_axpy.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-fopenmp")
target_link_options(bench-launch PRIVATE -fopenmp)
