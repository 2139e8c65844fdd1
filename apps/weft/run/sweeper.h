/* Removing the unfinished files of a run that is killed. All on the rank that creates them. */
#pragma once

void sweeper_watch(const char *name);

/* Before the library saves to `path`: watches the file that it will write first. */
void sweeper_watch_save(const char *path);

void sweeper_forget(void);
