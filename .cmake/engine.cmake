# Defines wavefold::engine. It is installed too, so that the engine is always compiled with the application's flags.
add_library(wavefold_engine STATIC EXCLUDE_FROM_ALL ${wavefold_engine_source})
add_library(wavefold::engine ALIAS wavefold_engine)
target_link_libraries(wavefold_engine PUBLIC wavefold::wavefold)
target_compile_definitions(wavefold_engine PUBLIC WAVEFOLD_SEPARATE_COMPILATION)
set_target_properties(wavefold_engine PROPERTIES POSITION_INDEPENDENT_CODE ON)
