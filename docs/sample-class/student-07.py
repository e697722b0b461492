def best_function(X):
    return -5.872 + 50.153 * X


SSE = sse(Y, best_function(X))
SST = sse(Y, mean(Y))

left = SSE / SST
print(left)
