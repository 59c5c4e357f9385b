# A small sweep over the teacher's features and exploration.
run: [sweep]
