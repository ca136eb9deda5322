# A value network. In the market its league takes about six minutes of one core.
output_dir: runs/qnet
max_minutes: 8
