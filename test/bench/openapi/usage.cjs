// Preloaded into every server alike, to report the whole process's CPU time and peak memory when asked.
process.on('message', () => process.send(process.resourceUsage()));
process.on('disconnect', () => process.exit());
