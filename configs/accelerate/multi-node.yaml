# Two machines of eight GPUs that share the output folder. Run this on each, with its own rank:
# accelerate launch --config_file configs/accelerate/multi-node.yaml --machine_rank 0 --main_process_ip FIRST_MACHINE \
#     train/grpo.py --config gpu-80gb
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 2
num_processes: 16  # on all machines together
machine_rank: 0
main_process_ip: 127.0.0.1
main_process_port: 29500
rdzv_backend: static
same_network: true
mixed_precision: "no"  # the recipe's bf16 key decides
