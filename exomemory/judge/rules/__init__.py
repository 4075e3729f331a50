"""What can be judged with no model: the classifier and exact comparison."""
