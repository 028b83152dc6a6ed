"""The verdict on a cone of contests: that of a conditional logit, an ordinal or a Cox model."""
