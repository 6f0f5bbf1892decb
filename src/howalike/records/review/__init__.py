"""The user's answers, the questions to ask next, entity ids and merged rows."""
