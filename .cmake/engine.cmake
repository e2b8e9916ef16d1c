# Defines wavefold::engine. It is installed too, so that the engine is always compiled with the application's flags.
add_library(wavefold_engine STATIC EXCLUDE_FROM_ALL ${wavefold_engine_source})
add_library(wavefold::engine ALIAS wavefold_engine)
target_link_libraries(wavefold_engine PUBLIC wavefold::wavefold)
target_compile_definitions(wavefold_engine PUBLIC WAVEFOLD_SEPARATE_COMPILATION)
set_target_properties(wavefold_engine PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The engine keeps its exceptions whatever the project's flags: a source's own options come after all others. To find
# their handlers it needs the unwind tables of every file that it shares inline functions with.
set(wavefold_gnu_like $<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:${MSVC}>>>)
set_property(SOURCE ${wavefold_engine_source} APPEND PROPERTY COMPILE_OPTIONS $<IF:${wavefold_gnu_like},-fexceptions,/EHsc>)
target_compile_options(wavefold_engine INTERFACE $<${wavefold_gnu_like}:-funwind-tables>)
