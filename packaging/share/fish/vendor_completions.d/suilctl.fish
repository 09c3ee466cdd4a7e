# The program prints its own completion, so the two cannot fall out of step.
suilctl completion fish | source
