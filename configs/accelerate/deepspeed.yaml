# One machine, with DeepSpeed's ZeRO stage 2: gradients and optimiser states are split among the GPUs.
# Needs pip install deepspeed. Each GPU still holds the whole frozen model, so this pays only at a high LoRA rank.
compute_environment: LOCAL_MACHINE
distributed_type: DEEPSPEED
num_machines: 1
num_processes: 8
main_process_ip: 127.0.0.1
mixed_precision: bf16
deepspeed_config:
  zero_stage: 2
  gradient_accumulation_steps: auto
  gradient_clipping: auto
  offload_optimizer_device: none
  offload_param_device: none
  zero3_init_flag: false
  deepspeed_multinode_launcher: standard
