# Graphs for one device hold exchanges too, and must not link MPI.
weft_library(weft_exchange SOURCES exchange.cpp LINK weft_device)

weft_library(weft_transpose
  SOURCES agreement.cpp communicator.cpp direct_transport.cpp fault_monitor.cpp file_passing.cpp link_trial.cpp
          locality.cpp log.cpp message_transport.cpp monitors.cpp names.cpp network.cpp node_compiler.cpp peer_group.cpp
          requests.cpp shared_rings.cpp staged_transport.cpp timed_wait.cpp topology.cpp tuning_file.cpp two_links.cpp
  LINK weft_exchange MPI::MPI_CXX)

if(WEFTFFT_NCCL AND WEFTFFT_WITH_CUDA)
  find_path(WEFTFFT_NCCL_INCLUDE_DIR nccl.h HINTS ${WEFTFFT_CUDA_INCLUDE_DIR} ENV NCCL_HOME ENV NCCL_ROOT
            PATH_SUFFIXES include DOC "The folder with nccl.h")
endif()
if(WEFTFFT_NCCL AND WEFTFFT_WITH_CUDA AND WEFTFFT_NCCL_INCLUDE_DIR)
  message(STATUS "The nccl transport: on, with the header in ${WEFTFFT_NCCL_INCLUDE_DIR}")
  target_sources(weft_transpose PRIVATE nccl_channel.cpp nccl_transport.cpp)
  target_include_directories(weft_transpose SYSTEM PRIVATE ${WEFTFFT_NCCL_INCLUDE_DIR})
else()
  message(STATUS "The nccl transport: off")
  target_sources(weft_transpose PRIVATE nccl_absent.cpp)
endif()
