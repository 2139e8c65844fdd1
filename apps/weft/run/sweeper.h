/* Removing the unfinished file of a save whose run is killed. */
#pragma once

/* On the rank that creates the file. Call it before saving to `path`, and with NULL afterwards. */
void sweeper_watch(const char *path);
