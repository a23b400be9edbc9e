set flags {-Iinclude -DLANE_PAIRS=2 '-DNAME="[a] $b"'}
add_files src/attention.cpp -cflags $flags
add_files src/dot.cpp -cflags "$flags -DONLY_IN_DOT"
set_top attention
open_solution -flow_target vivado solution
set_part xcu250-figd2104-2L-e
create_clock -period 3.3
set_clock_uncertainty 0.5
config_compile -pipeline_loops 0 -unsafe_math_optimizations
config_interface -m_axi_latency 32
set_directive_pipeline -II 2 attention/keys
set_directive_inline -off dot
set_directive_interface -mode m_axi -depth 768 attention out
set_directive_dependence -variable scores -type inter -dependent false attention/keys
