# A value network, in under three minutes on one core.
output_dir: runs/qnet
max_minutes: 2.7
