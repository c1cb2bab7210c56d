"""Publishers' files and users' tables, turned into features, label, groups and subjects."""
