# One machine, with a whole copy of the model on each GPU. Change the count with --num_processes.
# accelerate launch --config_file configs/accelerate/ddp.yaml train/grpo.py --config gpu-80gb
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 8
main_process_ip: 127.0.0.1
mixed_precision: "no"  # the recipe's bf16 key decides
