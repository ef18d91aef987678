// A C host that loads SPIR-V through cl_khr_il_program, and runs its kernel `square`.
//
//   trefoil compile examples/square.cl --emit spirv -o square.spv
//   cc examples/load_il.c -lOpenCL -o load_il
//   trefoil exec -- ./load_il square.spv

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>

static void check(cl_int status, const char *step) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with error %d\n", step, status);
        exit(1);
    }
}

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *bytes = length > 0 ? malloc(length) : NULL;
    if (!bytes || fseek(file, 0, SEEK_SET) != 0 || fread(bytes, length, 1, file) != 1) {
        fprintf(stderr, "cannot read %s\n", path);
        exit(1);
    }
    fclose(file);
    *size = length;
    return bytes;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s MODULE.spv\n", argv[0]);
        return 2;
    }
    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "creating a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "creating a queue");

    clCreateProgramWithILKHR_fn create_with_il = (clCreateProgramWithILKHR_fn)
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    check(create_with_il ? CL_SUCCESS : CL_INVALID_OPERATION, "finding cl_khr_il_program");
    size_t size;
    void *module = read_file(argv[1], &size);
    cl_program program = create_with_il(context, module, size, &status);
    free(module);
    check(status, "loading the module");
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, "square", &status);
    check(status, "finding the kernel");

    float x[] = {1, 2, 3, 4};
    size_t count = sizeof x / sizeof *x;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, &status);
    check(status, "creating a buffer");
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer), "setting the argument");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "launching");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof x, x, 0, NULL, NULL), "reading");
    printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]);

    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
