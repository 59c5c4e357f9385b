# Estimation on ICU-Sepsis (github.com/icu-sepsis/icu-sepsis). A value is a chance of survival.
# Save that project's dynamics.npz as data/icu-sepsis/dynamics.npz, or name your copy:
#   --config 'environments={sepsis: {file: PATH}}'
run: [ope]
rollouts:
  trajectories: 1000
ope:
  envs: [sepsis]
