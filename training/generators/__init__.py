"""Generators of labelled tables. Each encodes which kinds of difference make another entity, and which do not."""
