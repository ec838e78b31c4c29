// The part of cuRAND that the stand-in has.
#pragma once

#include <stddef.h>

enum { PSEUDORANDOM = 100, MEAN = 3, DEVIATION = 5 };

int curandCreateGenerator(void **generator, int type);
int curandSetStream(void *generator, void *chosen);
int curandGenerateNormal(void *generator, float *output, size_t count, float mean, float deviation);
int curandGenerateWithoutRow(float *output);
