version: 1
base: zu3eg
name: lab_board
dsp: 300
lut: 60000
memory: {latency_cycles: 40}
