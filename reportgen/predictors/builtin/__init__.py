"""The stand-ins for the authors' model, and the reference models that audits compare with."""
