"""The terms of a page, each explained for a reader who meets it there first."""

HYPERPLANE = (
    "A hyperplane is a flat boundary: a line in two columns, a plane in three. It gives each row a "
    "score, a weighted sum of the row's values, and is where that score is zero."
)
SEPARABLE = f"Data is separable if some hyperplane has each class on its own side. {HYPERPLANE}"
CONFLICT = (
    "A conflict is a small set of rows that no hyperplane splits, and so proves that none will do."
)
MARGIN = (
    "The margin γ measures the gap between the best hyperplane and the nearest row, and the radius "
    "R is the length of the longest row. A perceptron, which corrects its hyperplane after each "
    "mistake, makes at most (R/γ)² mistakes: the mistake bound."
)
EVIDENCE = (
    "For the evidence, a learner goes once through the rows in a random order, and predicts each "
    "label before it sees it. Few mistakes show that the labels depend on the rows, though copies "
    "of a row count as that too."
)
SEPARATION = (
    "A row is separated if some combination of the terms rules out an outcome for it, at no cost "
    "to any other row. The likelihood then keeps rising as coefficients grow, and the fit blows "
    "up. Separation is complete if every row is predicted perfectly, and otherwise quasi-complete; "
    "overlap means that no row is separated."
)
