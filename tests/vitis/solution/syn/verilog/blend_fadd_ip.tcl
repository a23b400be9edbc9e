# create_ip -module_name not_this_one
create_ip -name floating_point -version 7.1 -module_name blend_fadd_ip
set_property -dict [list CONFIG.Operation_Type {Add_Subtract} CONFIG.add_sub_value Add \
    CONFIG.c_a_exponent_width 8 CONFIG.c_a_fraction_width 24 \
    CONFIG.result_precision_type Single CONFIG.C_Latency {3}] [get_ips blend_fadd_ip]
