"""How `FuzzyRuleClassifier` learns: rules are added one at a time to lower a softmax loss."""
