# Every path within the prefix is relative, so that it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weftfft)
set(libraries weftfft weftfft_local)
set(targets weftfft_local weftfft_whole weftfft_tomo)
if(TARGET weftfft_reconstruct)
  list(APPEND libraries weftfft_reconstruct)
  list(APPEND targets weftfft_reconstruct)
endif()
install(TARGETS ${targets} EXPORT weftfft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/weftfft TYPE INCLUDE)
install(EXPORT weftfft NAMESPACE weftfft:: FILE weftfftTargets.cmake DESTINATION ${package_folder})
# A program written against one release builds with every later one.
write_basic_package_version_file(weftfftConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/weftfftConfig.cmake ${PROJECT_BINARY_DIR}/weftfftConfigVersion.cmake
        DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE headers_from_libraries)
foreach(library ${libraries})
  configure_file(cmake/weftfft.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

foreach(program weftfft weftfft-verify)
  if(TARGET ${program})
    install(TARGETS ${program})
  endif()
endforeach()
install(DIRECTORY slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/weftfft)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/weftfft)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/weftfft)
