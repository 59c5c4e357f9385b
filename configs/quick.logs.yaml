run: [logs]
logs:
  - name: trials
    path: examples/trials.csv
    gamma: 0.95
    policy: examples/always_discount.csv
