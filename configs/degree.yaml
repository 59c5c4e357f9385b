# Polynomial degrees 1 to 10, on the paper's own recipe, from which it chose 4.
run: [degree]

gridworld: {teacher: paper, recipe: paper}
