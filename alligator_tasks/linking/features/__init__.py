"""The networks' inputs. Each is one short function, whose docstring is its entry in the model card."""
