#pragma once

// The operators of tomography, for C. They follow <weftfft/tomo.hpp>, and docs/tomography.md describes them.
//
// Views hold floats on the device. Projections and sinograms are angles x rows x columns, and slices are rows
// x slice width x slice width. A budget is in bytes, and 0 means what is free.

#include <weftfft/weftfft.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weftfft_geometry {
  /// In radians, in any order and at any spacing.
  const double* angles;
  int64_t angle_count;
  int64_t rows;
  int64_t columns;
  /// The column onto which the rotation axis projects. Null means `columns / 2`, rounded down.
  const double* center;
  /// By default `columns`.
  int64_t slice_width;
  /// Null, or a flag for each angle, which is not 0 for a projection that holds no measurement.
  const unsigned char* left_out;
  /// In radians, between the rotation axis and the detector's columns.
  double tilt;
  /// The number of slices. By default `rows`.
  int64_t height;
  int reserved[4];
} weftfft_geometry;

/// The `slice_width` that holds all that the scan has seen.
WEFTFFT_API weftfft_status weftfft_field_width(const weftfft_geometry* geometry, int64_t* width);
/// The centre of sinograms of attenuation. It waits.
WEFTFFT_API weftfft_status weftfft_find_center(const weftfft_device* device, const weftfft_geometry* geometry,
                                               weftfft_view sinograms, weftfft_stream stream, double* center);

// Frames. These two wait.

/// Images of counts, and a flag for each that is not 0 where the image is bad.
typedef struct weftfft_frames {
  weftfft_view images;
  unsigned char* bad;
} weftfft_frames;

/// Sets all the flags of the three stacks. There may be no darks.
WEFTFFT_API weftfft_status weftfft_find_bad_frames(const weftfft_device* device, int64_t rows,
                                                   int64_t columns, weftfft_frames projections,
                                                   weftfft_frames flats, weftfft_frames darks,
                                                   weftfft_stream stream);
/// The mean of flats or darks, without the bad ones and without zingers. The flags may be null.
WEFTFFT_API weftfft_status weftfft_average_frames(const weftfft_device* device, int64_t rows, int64_t columns,
                                                  weftfft_frames frames, weftfft_view mean,
                                                  weftfft_stream stream);

// From counts to attenuation

typedef struct weftfft_correction weftfft_correction;

/// Repairs that are not to be made. Combine them with |.
enum { WEFTFFT_KEEP_BAD_PIXELS = 1, WEFTFFT_KEEP_ZINGERS = 2 };

typedef struct weftfft_repair_counts {
  int64_t bad_pixels;
  int64_t zingers;
  int64_t unlit;
  int64_t lost;
} weftfft_repair_counts;

WEFTFFT_API weftfft_status weftfft_correction_create(const weftfft_device* device, int kept,
                                                     weftfft_correction** correction);
WEFTFFT_API weftfft_status weftfft_correction_normalize(weftfft_correction* correction, weftfft_view counts,
                                                        weftfft_view flat, weftfft_view dark, int64_t columns,
                                                        weftfft_view transmission, weftfft_stream stream);
/// Summed over the rows, since the last call. It waits.
WEFTFFT_API weftfft_status weftfft_correction_take_repair_counts(weftfft_correction* correction,
                                                                 weftfft_stream stream,
                                                                 weftfft_repair_counts* counts);
WEFTFFT_API weftfft_status weftfft_correction_minus_log(weftfft_correction* correction,
                                                        weftfft_view transmission, weftfft_stream stream);
WEFTFFT_API void weftfft_correction_destroy(weftfft_correction* correction);

// Filters of a stack of images or sinograms, in place

typedef struct weftfft_stack_filter weftfft_stack_filter;

/// Paganin's filter unless `delta_over_beta` is 0, and an unsharp mask unless `unsharp_sigma` is.
typedef struct weftfft_retrieval {
  double delta_over_beta;
  double energy_kev;
  /// These two are in metres.
  double distance;
  double pixel_size;
  /// In pixels.
  double unsharp_sigma;
  double unsharp_coefficient;
  int reserved[8];
} weftfft_retrieval;

typedef int weftfft_window;
enum {
  WEFTFFT_WINDOW_NONE,
  WEFTFFT_WINDOW_SHEPP_LOGAN,
  WEFTFFT_WINDOW_COSINE,
  WEFTFFT_WINDOW_HAMMING,
  WEFTFFT_WINDOW_HANN
};

typedef int weftfft_extension;
enum { WEFTFFT_EXTENSION_CYLINDER, WEFTFFT_EXTENSION_ZERO };

WEFTFFT_API weftfft_status weftfft_image_filter_create(const weftfft_device* device, int64_t images,
                                                       int64_t rows, int64_t columns,
                                                       const weftfft_retrieval* retrieval, int64_t budget,
                                                       weftfft_stack_filter** filter);
/// Stripes may be up to `widest` columns wide, by default 5.
WEFTFFT_API weftfft_status weftfft_stripe_filter_create(const weftfft_device* device,
                                                        const weftfft_geometry* geometry, int64_t widest,
                                                        int64_t budget, weftfft_stack_filter** filter);
WEFTFFT_API weftfft_status weftfft_ramp_filter_create(const weftfft_device* device,
                                                      const weftfft_geometry* geometry, weftfft_window window,
                                                      weftfft_extension extension, int64_t budget,
                                                      weftfft_stack_filter** filter);
WEFTFFT_API weftfft_status weftfft_stack_filter_apply(weftfft_stack_filter* filter, weftfft_view stack,
                                                      weftfft_stream stream);
/// For a stripe filter, before the log and any image filter.
WEFTFFT_API weftfft_status weftfft_stack_filter_apply_to_transmission(weftfft_stack_filter* filter,
                                                                      weftfft_view transmission,
                                                                      weftfft_stream stream);
WEFTFFT_API void weftfft_stack_filter_destroy(weftfft_stack_filter* filter);

// The Radon transform and its adjoint

typedef struct weftfft_projector weftfft_projector;

WEFTFFT_API weftfft_status weftfft_projector_create(const weftfft_device* device,
                                                    const weftfft_geometry* geometry, int64_t budget,
                                                    weftfft_projector** projector);
/// Collective. The geometry is that of the whole scan. Of the options it takes `residence`, `transport` and
/// the two budgets, which leave out the caller's arrays.
WEFTFFT_API weftfft_status weftfft_projector_create_over(const weftfft_device* device, MPI_Comm comm,
                                                         const weftfft_geometry* geometry,
                                                         const weftfft_options* options,
                                                         weftfft_projector** projector);
WEFTFFT_API weftfft_status weftfft_projector_create_over_f(const weftfft_device* device, MPI_Fint comm,
                                                           const weftfft_geometry* geometry,
                                                           const weftfft_options* options,
                                                           weftfft_projector** projector);
/// This rank's parts of the two arrays.
WEFTFFT_API weftfft_status weftfft_projector_boxes(const weftfft_projector* projector, weftfft_box* slices,
                                                   weftfft_box* sinograms);
WEFTFFT_API weftfft_status weftfft_projector_project(weftfft_projector* projector, weftfft_view slices,
                                                     weftfft_view sinograms, weftfft_stream stream);
WEFTFFT_API weftfft_status weftfft_projector_back_project(weftfft_projector* projector,
                                                          weftfft_view sinograms, weftfft_view slices,
                                                          weftfft_stream stream);
WEFTFFT_API void weftfft_projector_destroy(weftfft_projector* projector);

#ifdef __cplusplus
}
#endif
