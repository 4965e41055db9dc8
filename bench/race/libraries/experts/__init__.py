"""The contestants that run only where a kernel has an expert's code for them."""
