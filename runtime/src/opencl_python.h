// Finds the line of a Python script that has led to a call. The machine's own stack shows only the interpreter.
//
// Python's functions are looked up in the running process, so this needs neither its headers nor its library.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "channel.h"

namespace {

struct PythonObject;

template <class Function> bool look_up(Function*& function, const char* name) {
    function = (Function*)find_function(name);
    return function != nullptr;
}

struct Python {
    int (*is_initialized)();
    void* (*thread_state)();
    int (*take_lock)();
    void (*release_lock)(int);
    PythonObject* (*current_frame)();
    PythonObject* (*calling_frame)(PythonObject*);
    PythonObject* (*code_of)(PythonObject*);
    int (*line_of)(PythonObject*);
    PythonObject* (*attribute)(PythonObject*, const char*);
    const char* (*text_of)(PythonObject*);
    void (*retain)(PythonObject*);
    void (*release)(PythonObject*);
    void (*set_error_aside)(PythonObject**, PythonObject**, PythonObject**);
    void (*restore_error)(PythonObject*, PythonObject*, PythonObject*);
};

// Null in a process that is not Python 3.9 or later.
const Python* find_python() {
    static Python api;
    const bool is_whole =
        look_up(api.is_initialized, "Py_IsInitialized") && look_up(api.thread_state, "PyGILState_GetThisThreadState") &&
        look_up(api.take_lock, "PyGILState_Ensure") && look_up(api.release_lock, "PyGILState_Release") &&
        look_up(api.current_frame, "PyEval_GetFrame") && look_up(api.calling_frame, "PyFrame_GetBack") &&
        look_up(api.code_of, "PyFrame_GetCode") && look_up(api.line_of, "PyFrame_GetLineNumber") &&
        look_up(api.attribute, "PyObject_GetAttrString") && look_up(api.text_of, "PyUnicode_AsUTF8") &&
        look_up(api.retain, "Py_IncRef") && look_up(api.release, "Py_DecRef") &&
        look_up(api.set_error_aside, "PyErr_Fetch") && look_up(api.restore_error, "PyErr_Restore");
    return is_whole ? &api : nullptr;
}

// warpscope remembers a file's name by its address, so each name is kept for good. Python's lock guards the list.
const char* lasting_copy(const char* name) {
    static struct Known {
        const char* name;
        Known* next;
    }* names;
    for (const Known* each = names; each; each = each->next) {
        if (strcmp(each->name, name) == 0) return each->name;
    }
    Known* added = (Known*)malloc(sizeof(Known));
    *added = {strdup(name), names};
    names = added;
    return added->name;
}

// Code that a library has made up has a name such as `<string>`.
bool is_users_script(const char* file) {
    return file && file[0] != '<' && !strstr(file, "-packages") && !strstr(file, "/lib/python");
}

// Gives `site` the innermost line of the user's own, if this thread is running Python.
void find_python_line(const Python& python, CallSite& site) {
    if (!python.is_initialized() || !python.thread_state()) return;
    const int lock = python.take_lock();
    // An object may be released while an exception is on its way up.
    PythonObject* error[3];
    python.set_error_aside(&error[0], &error[1], &error[2]);

    PythonObject* frame = python.current_frame();
    python.retain(frame);
    while (frame) {
        PythonObject* code = python.code_of(frame);
        PythonObject* name = python.attribute(code, "co_filename");
        const char* file = name ? python.text_of(name) : nullptr;
        if (is_users_script(file)) {
            site.file = lasting_copy(file);
            site.line = python.line_of(frame);
        }
        PythonObject* next = site.file ? nullptr : python.calling_frame(frame);
        python.release(name);
        python.release(code);
        python.release(frame);
        frame = next;
    }

    python.restore_error(error[0], error[1], error[2]);
    python.release_lock(lock);
}

}
