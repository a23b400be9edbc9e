open_project hls
set_top scale
add_files scale.cpp
open_solution solution1
set_part xcu280-fsvh2892-2L-e
create_clock -period 10
config_compile -pipeline_loops 0
csynth_design
