# Words the median and range of values[1..count], which it sorts. Also sets `median`.
function spread(values, count, format,    i, j, held) {
    for (i = 2; i <= count; i++)
        for (j = i; j > 1 && values[j - 1] > values[j]; j--) {
            held = values[j]; values[j] = values[j - 1]; values[j - 1] = held
        }
    median = (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
    if (count == 1)
        return sprintf(format, median)
    return sprintf(format " (" format " to " format ")", median, values[1], values[count])
}
