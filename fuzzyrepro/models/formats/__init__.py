"""Rules in other programs' formats: fuzzylite's FLL, MATLAB's .fis, and C."""
