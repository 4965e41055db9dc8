"""What is raced: einsums and programs, their operands and their steps."""
