"""The pytest plugins. They load in every test run, so they import nothing until used."""
