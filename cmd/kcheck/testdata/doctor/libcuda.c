// A CUDA driver with one GPU, for the tests of `kcheck doctor`. The variable
// FAULT says what is wrong with it.
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is(const char *variable, const char *value) {
	return getenv(variable) && strcmp(getenv(variable), value) == 0;
}

static int fault(const char *name) { return is("FAULT", name); }

int cuDriverGetVersion(int *version) { *version = fault("old") ? 8000 : 12040; return 0; }

int cuInit(unsigned flags) {
	if (fault("hang")) sleep(600);
	if (fault("mismatch")) return 803;
	return fault("no-device") || is("CUDA_VISIBLE_DEVICES", "") ? 100 : 0;
}

int cuGetErrorName(int code, const char **name) { *name = code == 999 ? "CUDA_ERROR_UNKNOWN" : NULL; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strncpy(name, "Fake GPU", size); return 0; }
int cuDeviceTotalMem_v2(size_t *total, int device) { *total = 8UL << 30; return 0; }
int cuMemGetInfo_v2(size_t *unused, size_t *total) { *unused = 6UL << 30; return cuDeviceTotalMem_v2(total, 0); }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
	static const int values[256] = {0, 1024, 1024, 1024, 64, INT32_MAX, 65535, 65535, 49152, 65536, [16] = 40, [75] = 8, 6};
	*value = attribute == 17 ? fault("watchdog") : values[attribute];
	return 0;
}

int cuLinkAddData_v2(void) {
	int cached = !is("CUDA_CACHE_DISABLE", "1");
	if (cached && fault("cache-crash")) raise(SIGKILL);
	if (fault("no-compiler")) return 221;
	return cached && fault("cache") ? 999 : 0;
}

int cuLinkComplete(void *linker, const char **image, size_t *size) { *image = "image"; *size = 6; return 0; }
int cuMemAlloc_v2(void **pointer, size_t size) { *pointer = malloc(size); return 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return 0; }

int cuLaunchKernel(void *kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, void *stream, char ***args) {
	if (!fault("wrong-result")) **args[0] = 42;
	return 0;
}

#define SUCCEEDS(name) int name(void) { return 0; }
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuDevicePrimaryCtxRelease_v2)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuLinkCreate_v2)
SUCCEEDS(cuLinkDestroy)
SUCCEEDS(cuModuleLoadDataEx)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventElapsedTime)
SUCCEEDS(cuEventDestroy_v2)
