"""What a model's name stands for, and loading Hugging Face parts."""
