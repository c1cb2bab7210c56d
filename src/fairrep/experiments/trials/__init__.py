"""The unit of every experiment: one model, trained on some rows and measured on others."""
