"""The ways of training a model. Each is one package, with its settings and one `fit`."""
