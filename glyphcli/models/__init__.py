"""The classifiers, each behind `base.Model`."""
