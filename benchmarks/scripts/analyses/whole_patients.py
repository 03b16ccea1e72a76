"""Each patient in one fold"""

from tools import auc, neighbours, out_of_fold, read

X, y, patients = read()
tests = [patients % 5 == number for number in range(5)]
print("AUC", auc(y, out_of_fold(neighbours, X, y, tests)))
