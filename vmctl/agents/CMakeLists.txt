lanekeep_library(lanekeep_agents FOLDERS . registries LINKS lanekeep_run)
target_link_libraries(lanekeep_cli PUBLIC lanekeep_agents)
lanekeep_data(agents presets/claude.jsonc presets/codex.jsonc presets/gemini.jsonc presets/opencode.jsonc)
