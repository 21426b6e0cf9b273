"""How `TakagiSugenoRegressor` learns its rules and words them."""
