#pragma once

// The C API, for C99 and for languages that call C. It follows the C++ API, and docs/c-api.md describes it.
//
// A member that is 0 asks for the default, so start every struct as zeros. `reserved` members must stay 0.
// A function that takes a communicator is collective, and its twin that ends in _f takes a Fortran handle.

#include <mpi.h>
#include <stdint.h>
#include <weftfft/export.h>

#ifdef __cplusplus
extern "C" {
#endif

// Errors

typedef int weftfft_status;
enum {
  WEFTFFT_OK = 0,
  WEFTFFT_USAGE_ERROR = 1,
  WEFTFFT_MEMORY_ERROR = 2,
  WEFTFFT_DEVICE_ERROR = 3,
  WEFTFFT_COMMUNICATION_ERROR = 4,
  WEFTFFT_OTHER_ERROR = 5,
};

/// The message of this thread's last call that failed, or "". It lasts until the next one fails.
WEFTFFT_API const char* weftfft_last_error(void);
WEFTFFT_API const char* weftfft_version(void);

// Values

enum { WEFTFFT_MAX_AXES = 8 };
/// For members that the library chooses when they are 0.
enum { WEFTFFT_DEFAULT = 0 };

typedef int weftfft_backend;
enum { WEFTFFT_BACKEND_CUDA = 1, WEFTFFT_BACKEND_OPENCL };

typedef int weftfft_kind;
enum {
  WEFTFFT_BATCH = 1,
  WEFTFFT_C2C,
  WEFTFFT_R2C,
  WEFTFFT_DCT1,
  WEFTFFT_DCT2,
  WEFTFFT_DCT3,
  WEFTFFT_DCT4,
  WEFTFFT_DST1,
  WEFTFFT_DST2,
  WEFTFFT_DST3,
  WEFTFFT_DST4,
};

typedef int weftfft_element;
enum { WEFTFFT_F32, WEFTFFT_F64, WEFTFFT_CF32, WEFTFFT_CF64 };

typedef int weftfft_norm;
enum { WEFTFFT_NORM_BACKWARD, WEFTFFT_NORM_ORTHO, WEFTFFT_NORM_FORWARD, WEFTFFT_NORM_NONE };

typedef int weftfft_placement;
enum { WEFTFFT_OUT_OF_PLACE, WEFTFFT_OVERWRITE_INPUT, WEFTFFT_IN_PLACE };

typedef int weftfft_residence;
enum { WEFTFFT_ON_DEVICE, WEFTFFT_ON_HOST };

typedef int weftfft_mode;
enum { WEFTFFT_MODE_FAST = 1, WEFTFFT_MODE_LEAN, WEFTFFT_MODE_STREAMED };

typedef int weftfft_transport;
enum {
  WEFTFFT_TRANSPORT_PEER = 1,
  WEFTFFT_TRANSPORT_NCCL,
  WEFTFFT_TRANSPORT_MPI_DEVICE,
  WEFTFFT_TRANSPORT_MPI
};

typedef int weftfft_padding;
enum { WEFTFFT_PAD_ZERO, WEFTFFT_PAD_EDGE, WEFTFFT_PAD_REFLECT, WEFTFFT_PAD_SYMMETRIC };

typedef int weftfft_multiplier;
enum { WEFTFFT_MULTIPLIER_FORMULA, WEFTFFT_MULTIPLIER_REAL_ARRAY, WEFTFFT_MULTIPLIER_COMPLEX_ARRAY };

/// A part of a row-major array. Entries beyond the array's axes do not count.
typedef struct weftfft_box {
  int64_t start[WEFTFFT_MAX_AXES];
  int64_t shape[WEFTFFT_MAX_AXES];
} weftfft_box;

/// Memory of the kind that the plan works on: a CUDA pointer, a `cl_mem`, or a host pointer. It holds the
/// plan's elements.
typedef struct weftfft_view {
  void* data;
  int64_t bytes;
  /// The elements between `data` and those bytes, since a `cl_mem` has no arithmetic.
  int64_t first;
} weftfft_view;

/// A `cudaStream_t` or a `cl_command_queue`. Null is CUDA's default stream, or the device's OpenCL queue.
typedef void* weftfft_stream;

/// A timeout with no limit, as is any other below 0.
#define WEFTFFT_FOREVER (-1.0)

typedef struct weftfft_workspace weftfft_workspace;

typedef struct weftfft_parameter {
  const char* name;
  double value;
} weftfft_parameter;

/// An array that formulas read or write.
typedef struct weftfft_named_array {
  const char* name;
  /// For a padded array, the ghost cells at each end of each axis. Else null.
  const int64_t* ghosts;
  /// Unless `has_element` is set, the element is that of the space.
  weftfft_element element;
  int has_element;
} weftfft_named_array;

/// What a plan applies to each element `x` as it loads its source and as it stores its result. Null is
/// nothing.
typedef struct weftfft_transform_formulas {
  const char* forward_load;
  const char* forward_store;
  const char* inverse_load;
  const char* inverse_store;
  /// Further arrays to read, over the input box and over the output box.
  const weftfft_named_array* input_arrays;
  const weftfft_named_array* output_arrays;
  const weftfft_parameter* parameters;
  int input_array_count;
  int output_array_count;
  int parameter_count;
  int reserved[9];
} weftfft_transform_formulas;

/// For plans, filters, redistributions and halos. Setting a member that does not apply is an error.
typedef struct weftfft_options {
  /// In bytes.
  int64_t memory_budget;
  int64_t host_budget;
  /// This rank's own boxes. A filter has only the first.
  const weftfft_box* input_box;
  const weftfft_box* output_box;
  weftfft_placement placement;
  weftfft_residence residence;
  weftfft_mode mode;
  weftfft_transport transport;
  int grid[2];
  int arrays_allocated;
  int output_like_input;
  int tune;
  /// The planner never cuts axis a if the bit `1 << a` is set.
  int whole_axes;
  /// In place of one of the plan's own.
  const weftfft_workspace* workspace;
  /// The relative L2 error that a call may have, so that ranks can send fewer bits. 0 keeps them all.
  double tolerance;
  /// A plan's input array is padded with so many ghost cells at each end of each axis. Null is none.
  const int64_t* ghosts;
  const weftfft_transform_formulas* formulas;
  int reserved[8];
} weftfft_options;

/// What one rank needs, the caller's arrays included, and how the planner chose to work.
typedef struct weftfft_summary {
  int64_t device_bytes;
  int64_t host_bytes;
  /// For people to read. It lasts as long as the handle.
  const char* report;
  int64_t reserved[8];
} weftfft_summary;

// Devices. Handles may be destroyed in any order, and destroying null does nothing.

typedef struct weftfft_device weftfft_device;

typedef struct weftfft_device_info {
  weftfft_backend backend;
  int index;
  /// The name lasts as long as the handle.
  const char* name;
  int64_t memory;
  int64_t free_memory;
  int64_t reserved[8];
} weftfft_device_info;

WEFTFFT_API weftfft_status weftfft_device_create(weftfft_backend backend, int index, weftfft_device** device);
WEFTFFT_API weftfft_status weftfft_device_for_rank(MPI_Comm comm, weftfft_backend backend,
                                                   weftfft_device** device);
WEFTFFT_API weftfft_status weftfft_device_for_rank_f(MPI_Fint comm, weftfft_backend backend,
                                                     weftfft_device** device);
WEFTFFT_API weftfft_status weftfft_device_from_opencl_queue(void* queue, weftfft_device** device);
WEFTFFT_API weftfft_status weftfft_device_describe(const weftfft_device* device, weftfft_device_info* info);
WEFTFFT_API void weftfft_device_destroy(weftfft_device* device);

/// Device memory that several plans use in turn. It lives as long as one of them does.
WEFTFFT_API weftfft_status weftfft_workspace_create(const weftfft_device* device, int64_t bytes,
                                                    weftfft_workspace** workspace);
WEFTFFT_API void weftfft_workspace_destroy(weftfft_workspace* workspace);

// Device memory, for programs that call neither CUDA nor OpenCL. Sizes and offsets are multiples of 4 bytes.

typedef struct weftfft_array weftfft_array;

WEFTFFT_API weftfft_status weftfft_array_create(const weftfft_device* device, int64_t bytes,
                                                weftfft_array** array);
/// Of null, an empty view.
WEFTFFT_API weftfft_view weftfft_array_view(const weftfft_array* array);
/// These copy after the stream's earlier work, and wait.
WEFTFFT_API weftfft_status weftfft_array_upload(weftfft_array* array, int64_t offset, const void* values,
                                                int64_t bytes, weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_array_download(const weftfft_array* array, int64_t offset, void* values,
                                                  int64_t bytes, weftfft_stream stream);
WEFTFFT_API void weftfft_array_destroy(weftfft_array* array);

// Plans. The options may be null. In place, a call takes the same view twice.

typedef struct weftfft_plan weftfft_plan;

typedef struct weftfft_transform {
  int64_t shape[WEFTFFT_MAX_AXES];
  /// One for each axis, or only the first for all of them, where r2c means `rfftn`. By default c2c.
  weftfft_kind kinds[WEFTFFT_MAX_AXES];
  int axes;
  weftfft_element element;
  weftfft_norm norm;
  int reserved[7];
  /// For each axis, the length whose frequencies are kept. Null keeps them all.
  const int64_t* modes;
} weftfft_transform;

typedef struct weftfft_plan_info {
  weftfft_box input_box;
  weftfft_box output_box;
  /// What this rank's arrays need: out of place the first two, and in place the third.
  int64_t input_bytes;
  int64_t output_bytes;
  int64_t capacity_bytes;
  weftfft_element input_element;
  weftfft_element output_element;
  weftfft_mode mode;
  /// 0 on one device.
  weftfft_transport transport;
  int grid[2];
  weftfft_summary summary;
} weftfft_plan_info;

WEFTFFT_API weftfft_status weftfft_plan_create(const weftfft_device* device, MPI_Comm comm,
                                               const weftfft_transform* transform,
                                               const weftfft_options* options, weftfft_plan** plan);
WEFTFFT_API weftfft_status weftfft_plan_create_f(const weftfft_device* device, MPI_Fint comm,
                                                 const weftfft_transform* transform,
                                                 const weftfft_options* options, weftfft_plan** plan);
/// On one device. MPI need not be initialised.
WEFTFFT_API weftfft_status weftfft_plan_create_local(const weftfft_device* device,
                                                     const weftfft_transform* transform,
                                                     const weftfft_options* options, weftfft_plan** plan);
WEFTFFT_API weftfft_status weftfft_plan_describe(const weftfft_plan* plan, weftfft_plan_info* info);
WEFTFFT_API weftfft_status weftfft_plan_forward(weftfft_plan* plan, weftfft_view input, weftfft_view output,
                                                weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_plan_inverse(weftfft_plan* plan, weftfft_view output, weftfft_view input,
                                                weftfft_stream stream);
/// The same for `count` arrays in one call.
WEFTFFT_API weftfft_status weftfft_plan_forward_fields(weftfft_plan* plan, const weftfft_view* inputs,
                                                       const weftfft_view* outputs, int count,
                                                       weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_plan_inverse_fields(weftfft_plan* plan, const weftfft_view* outputs,
                                                       const weftfft_view* inputs, int count,
                                                       weftfft_stream stream);
/// The conjugate transposes of the two directions.
WEFTFFT_API weftfft_status weftfft_plan_forward_adjoint(weftfft_plan* plan, weftfft_view output,
                                                        weftfft_view input, weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_plan_inverse_adjoint(weftfft_plan* plan, weftfft_view input,
                                                        weftfft_view output, weftfft_stream stream);
/// For the plan's formulas.
WEFTFFT_API weftfft_status weftfft_plan_set(weftfft_plan* plan, const char* parameter, double value);
WEFTFFT_API weftfft_status weftfft_plan_set_array(weftfft_plan* plan, const char* name, weftfft_view array);
/// Fills in a value for each index of the output box along the axis.
WEFTFFT_API weftfft_status weftfft_plan_frequencies(const weftfft_plan* plan, int axis, double spacing,
                                                    double* frequencies);
WEFTFFT_API weftfft_status weftfft_plan_synchronize(weftfft_plan* plan, double timeout_seconds);
/// Collective. Waits for the last call, and gives all memory back at once. The handle must still be
/// destroyed.
WEFTFFT_API weftfft_status weftfft_plan_close(weftfft_plan* plan);
WEFTFFT_API void weftfft_plan_destroy(weftfft_plan* plan);

// Filters

typedef struct weftfft_filter weftfft_filter;

typedef struct weftfft_filtering {
  int64_t shape[WEFTFFT_MAX_AXES];
  /// An extent of 0 is that of `shape`.
  int64_t padded_shape[WEFTFFT_MAX_AXES];
  /// Where the data starts within the padded array, on each axis. By default it is in the middle.
  const int64_t* data_start;
  /// With WEFTFFT_MULTIPLIER_FORMULA: its text, and the names that it may use, with their first values.
  const char* formula;
  const weftfft_parameter* parameters;
  int parameter_count;
  weftfft_multiplier multiplier;
  weftfft_kind kinds[WEFTFFT_MAX_AXES];
  int axes;
  weftfft_element element;
  weftfft_padding padding;
  int reserved[9];
} weftfft_filtering;

typedef struct weftfft_filter_info {
  weftfft_box box;
  weftfft_box spectrum_box;
  /// Of this rank's input, and of its output.
  int64_t bytes;
  weftfft_element element;
  weftfft_mode mode;
  weftfft_summary summary;
} weftfft_filter_info;

WEFTFFT_API weftfft_status weftfft_filter_create(const weftfft_device* device, MPI_Comm comm,
                                                 const weftfft_filtering* filtering,
                                                 const weftfft_options* options, weftfft_filter** filter);
WEFTFFT_API weftfft_status weftfft_filter_create_f(const weftfft_device* device, MPI_Fint comm,
                                                   const weftfft_filtering* filtering,
                                                   const weftfft_options* options, weftfft_filter** filter);
WEFTFFT_API weftfft_status weftfft_filter_create_local(const weftfft_device* device,
                                                       const weftfft_filtering* filtering,
                                                       const weftfft_options* options,
                                                       weftfft_filter** filter);
WEFTFFT_API weftfft_status weftfft_filter_describe(const weftfft_filter* filter, weftfft_filter_info* info);
WEFTFFT_API weftfft_status weftfft_filter_set(weftfft_filter* filter, const char* parameter, double value);
WEFTFFT_API weftfft_status weftfft_filter_set_multiplier(weftfft_filter* filter, weftfft_view multiplier);
WEFTFFT_API weftfft_status weftfft_filter_apply(weftfft_filter* filter, weftfft_view input,
                                                weftfft_view output, weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_filter_adjoint(weftfft_filter* filter, weftfft_view input,
                                                  weftfft_view output, weftfft_stream stream);
/// As for a plan, along the spectrum box.
WEFTFFT_API weftfft_status weftfft_filter_frequencies(const weftfft_filter* filter, int axis, double spacing,
                                                      double* frequencies);
WEFTFFT_API weftfft_status weftfft_filter_synchronize(weftfft_filter* filter, double timeout_seconds);
WEFTFFT_API weftfft_status weftfft_filter_close(weftfft_filter* filter);
WEFTFFT_API void weftfft_filter_destroy(weftfft_filter* filter);

WEFTFFT_API weftfft_status weftfft_next_fast_length(int64_t least, weftfft_kind kind, int64_t* length);

// Redistribution

typedef struct weftfft_redistribute weftfft_redistribute;

typedef struct weftfft_redistribution {
  int64_t shape[WEFTFFT_MAX_AXES];
  weftfft_box source_box;
  weftfft_box target_box;
  int axes;
  weftfft_element element;
  /// The axes as they lie in memory, the slowest first. With null they keep their order.
  const int* source_order;
  const int* target_order;
  int reserved[4];
} weftfft_redistribution;

typedef struct weftfft_redistribute_info {
  weftfft_mode mode;
  weftfft_transport transport;
  weftfft_summary summary;
} weftfft_redistribute_info;

WEFTFFT_API weftfft_status weftfft_redistribute_create(const weftfft_device* device, MPI_Comm comm,
                                                       const weftfft_redistribution* redistribution,
                                                       const weftfft_options* options,
                                                       weftfft_redistribute** redistribute);
WEFTFFT_API weftfft_status weftfft_redistribute_create_f(const weftfft_device* device, MPI_Fint comm,
                                                         const weftfft_redistribution* redistribution,
                                                         const weftfft_options* options,
                                                         weftfft_redistribute** redistribute);
WEFTFFT_API weftfft_status weftfft_redistribute_describe(const weftfft_redistribute* redistribute,
                                                         weftfft_redistribute_info* info);
WEFTFFT_API weftfft_status weftfft_redistribute_run(weftfft_redistribute* redistribute, weftfft_view source,
                                                    weftfft_view target, weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_redistribute_adjoint(weftfft_redistribute* redistribute,
                                                        weftfft_view target, weftfft_view source,
                                                        weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_redistribute_synchronize(weftfft_redistribute* redistribute,
                                                            double timeout_seconds);
WEFTFFT_API weftfft_status weftfft_redistribute_close(weftfft_redistribute* redistribute);
WEFTFFT_API void weftfft_redistribute_destroy(weftfft_redistribute* redistribute);

/// A rank's pencil on a grid of P x Q, in which `axis` is whole.
WEFTFFT_API weftfft_status weftfft_pencil_box(const int64_t* shape, int axes, const int grid[2], int rank,
                                              int axis, weftfft_box* box);

// Spaces. Whatever is made on one of several ranks is collective.

typedef struct weftfft_space weftfft_space;

/// The boxes of all ranks must tile the array.
WEFTFFT_API weftfft_status weftfft_space_create(MPI_Comm comm, const int64_t* shape, int axes,
                                                weftfft_element element, const weftfft_box* box,
                                                weftfft_space** space);
WEFTFFT_API weftfft_status weftfft_space_create_f(MPI_Fint comm, const int64_t* shape, int axes,
                                                  weftfft_element element, const weftfft_box* box,
                                                  weftfft_space** space);
/// On one device. With 0 axes, it is for flat arrays of any size.
WEFTFFT_API weftfft_status weftfft_space_create_local(const int64_t* shape, int axes, weftfft_element element,
                                                      weftfft_space** space);
WEFTFFT_API weftfft_status weftfft_plan_space(const weftfft_plan* plan, weftfft_space** space);
WEFTFFT_API weftfft_status weftfft_plan_spectrum(const weftfft_plan* plan, weftfft_space** space);
WEFTFFT_API weftfft_status weftfft_filter_space(const weftfft_filter* filter, weftfft_space** space);
WEFTFFT_API void weftfft_space_destroy(weftfft_space* space);

// Maps and reductions. A call takes `count` views, in the order of the formulas' arrays.

typedef struct weftfft_map weftfft_map;
typedef struct weftfft_reduce weftfft_reduce;

typedef struct weftfft_formulas {
  const char* text;
  const weftfft_named_array* arrays;
  const weftfft_parameter* parameters;
  /// For a reduction: each sum is split into so many shells.
  int64_t shells;
  int array_count;
  int parameter_count;
  int reserved[8];
} weftfft_formulas;

WEFTFFT_API weftfft_status weftfft_map_create(const weftfft_device* device, const weftfft_space* space,
                                              const weftfft_formulas* formulas, weftfft_map** map);
WEFTFFT_API weftfft_status weftfft_map_apply(weftfft_map* map, const weftfft_view* arrays, int count,
                                             weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_map_set(weftfft_map* map, const char* parameter, double value);
WEFTFFT_API weftfft_status weftfft_map_synchronize(weftfft_map* map, double timeout_seconds);
WEFTFFT_API void weftfft_map_destroy(weftfft_map* map);

WEFTFFT_API weftfft_status weftfft_reduce_create(const weftfft_device* device, const weftfft_space* space,
                                                 const weftfft_formulas* formulas, weftfft_reduce** reduce);
/// Waits. `results` has room for `result_count` values, and needs one for each total, or for each of its
/// shells.
WEFTFFT_API weftfft_status weftfft_reduce_run(weftfft_reduce* reduce, const weftfft_view* arrays, int count,
                                              double* results, int64_t result_count, weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_reduce_set(weftfft_reduce* reduce, const char* parameter, double value);
WEFTFFT_API void weftfft_reduce_destroy(weftfft_reduce* reduce);

// Halos

typedef struct weftfft_halo weftfft_halo;

typedef struct weftfft_halo_info {
  weftfft_box padded_box;
  /// Of this rank's padded array.
  int64_t bytes;
  weftfft_summary summary;
} weftfft_halo_info;

/// `widths` has the ghost cells at each end of each axis. Axis a is periodic if the bit `1 << a` is set.
WEFTFFT_API weftfft_status weftfft_halo_create(const weftfft_device* device, const weftfft_space* space,
                                               const int64_t* widths, int periodic,
                                               const weftfft_options* options, weftfft_halo** halo);
WEFTFFT_API weftfft_status weftfft_halo_describe(const weftfft_halo* halo, weftfft_halo_info* info);
WEFTFFT_API weftfft_status weftfft_halo_update(weftfft_halo* halo, weftfft_view padded,
                                               weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_halo_accumulate(weftfft_halo* halo, weftfft_view padded,
                                                   weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_halo_synchronize(weftfft_halo* halo, double timeout_seconds);
WEFTFFT_API weftfft_status weftfft_halo_close(weftfft_halo* halo);
WEFTFFT_API void weftfft_halo_destroy(weftfft_halo* halo);

// Non-uniform transforms

typedef struct weftfft_nufft weftfft_nufft;

typedef struct weftfft_nonuniform_transform {
  /// The number of modes along each of 1 to 3 axes.
  int64_t modes[3];
  /// A call transforms so many arrays over the same points. 0 is 1.
  int64_t batch;
  /// About how many points all ranks will have together. 0 is as many as modes.
  int64_t points;
  /// The relative L2 error is at most twice this. 0 is 1e-5.
  double tolerance;
  int axes;
  weftfft_element element;
  /// In the exponent of type 1: 1 or -1. 0 is 1.
  int sign;
  /// The modes start with 0, as in a plan's output, and not with the most negative.
  int fft_order;
  int reserved[8];
} weftfft_nonuniform_transform;

typedef struct weftfft_nufft_info {
  weftfft_box mode_box;
  /// Of this rank's modes, for the whole batch.
  int64_t mode_bytes;
  /// Its report lasts until the next call of describe.
  weftfft_summary summary;
} weftfft_nufft_info;

WEFTFFT_API weftfft_status weftfft_nufft_create(const weftfft_device* device, MPI_Comm comm,
                                                const weftfft_nonuniform_transform* transform,
                                                const weftfft_options* options, weftfft_nufft** nufft);
WEFTFFT_API weftfft_status weftfft_nufft_create_f(const weftfft_device* device, MPI_Fint comm,
                                                  const weftfft_nonuniform_transform* transform,
                                                  const weftfft_options* options, weftfft_nufft** nufft);
WEFTFFT_API weftfft_status weftfft_nufft_create_local(const weftfft_device* device,
                                                      const weftfft_nonuniform_transform* transform,
                                                      const weftfft_options* options, weftfft_nufft** nufft);
WEFTFFT_API weftfft_status weftfft_nufft_describe(weftfft_nufft* nufft, weftfft_nufft_info* info);
/// `coordinates` has a view of reals for each axis, whose size gives the number of this rank's points. It
/// waits.
WEFTFFT_API weftfft_status weftfft_nufft_set_points(weftfft_nufft* nufft, const weftfft_view* coordinates,
                                                    weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_nufft_type1(weftfft_nufft* nufft, weftfft_view values, weftfft_view modes,
                                               weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_nufft_type2(weftfft_nufft* nufft, weftfft_view modes, weftfft_view values,
                                               weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_nufft_synchronize(weftfft_nufft* nufft, double timeout_seconds);
WEFTFFT_API weftfft_status weftfft_nufft_close(weftfft_nufft* nufft);
WEFTFFT_API void weftfft_nufft_destroy(weftfft_nufft* nufft);

#ifdef __cplusplus
}
#endif
