#include "formats/ctf/library_graph.h"

static const bt_plugin *find_plugin(const char *name)
{
    const bt_plugin *plugin = NULL;
    bt_plugin_find(name, BT_TRUE, BT_FALSE, BT_TRUE, BT_TRUE, BT_FALSE, &plugin);
    return plugin;
}

static const bt_component_source *add_source(bt_graph *graph, const bt_plugin *plugin,
                                             const struct sd_ctf_file *folders, size_t count)
{
    bt_value *parameters = bt_value_map_create(), *inputs = NULL;
    if (!parameters || bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs))
        sd_out_of_memory();
    for (size_t i = 0; i < count; i++)
        if (bt_value_array_append_string_element(inputs, folders[i].path))
            sd_out_of_memory();
    const bt_component_source *source = NULL;
    bool failed = bt_graph_add_source_component(
        graph, bt_plugin_borrow_source_component_class_by_name_const(plugin, "fs"), "source",
        parameters, BT_LOGGING_LEVEL_NONE, &source);
    bt_value_put_ref(parameters);
    return failed ? NULL : source;
}

static bt_graph_simple_sink_component_consume_func_status take_batch(bt_message_iterator *iterator,
                                                                     void *context)
{
    struct sd_ctf_graph *graph = context;
    bt_message_array_const messages;
    uint64_t count;
    bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages, &count);
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
    if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
    for (uint64_t i = 0; i < count; i++)
        SD_PUSH(graph->batch, messages[i]);
    return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

static bool connect_through_muxer(struct sd_ctf_graph *graph, const bt_component_source *source,
                                  const bt_plugin *utilities)
{
    const bt_component_filter *muxer;
    const bt_component_sink *sink;
    if (bt_graph_add_filter_component(
            graph->graph, bt_plugin_borrow_filter_component_class_by_name_const(utilities, "muxer"),
            "muxer", NULL, BT_LOGGING_LEVEL_NONE, &muxer) ||
        bt_graph_add_simple_sink_component(graph->graph, "sink", NULL, take_batch, NULL, graph,
                                           &sink))
        return false;
    /* The muxer gains a port each time one is connected. */
    for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++)
        if (bt_graph_connect_ports(
                graph->graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                bt_component_filter_borrow_input_port_by_index_const(muxer, i), NULL))
            return false;
    return !bt_graph_connect_ports(
        graph->graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
        bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL);
}

static void release_batch(struct sd_ctf_graph *graph)
{
    SD_EACH (message, graph->batch)
        bt_message_put_ref(*message);
    graph->batch.count = graph->next = 0;
}

static void give_up(struct sd_ctf_graph *graph)
{
    const bt_error *error = bt_current_thread_take_error();
    bool has_cause = error && bt_error_get_cause_count(error);
    sd_fail(&graph->fault, "libbabeltrace2: %s",
            has_cause ? bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0))
                      : "its ctf and utils plugins are not installed");
    if (error)
        bt_error_release(error);
    sd_ctf_graph_close(graph);
}

void sd_ctf_graph_open(struct sd_ctf_graph *graph, const struct sd_ctf_file *folders, size_t count)
{
    bt_logging_set_global_level(BT_LOGGING_LEVEL_NONE);
    *graph = (struct sd_ctf_graph){.graph = bt_graph_create(0)};
    if (!graph->graph)
        sd_out_of_memory();
    const bt_plugin *ctf = find_plugin("ctf"), *utilities = ctf ? find_plugin("utils") : NULL;
    const bt_component_source *source =
        utilities ? add_source(graph->graph, ctf, folders, count) : NULL;
    if (!source || !connect_through_muxer(graph, source, utilities))
        give_up(graph);
    bt_plugin_put_ref(utilities);
    bt_plugin_put_ref(ctf);
}

const bt_message *sd_ctf_graph_next(struct sd_ctf_graph *graph)
{
    while (graph->graph && graph->next == graph->batch.count) {
        release_batch(graph);
        bt_graph_run_once_status status = bt_graph_run_once(graph->graph);
        if (status == BT_GRAPH_RUN_ONCE_STATUS_END)
            sd_ctf_graph_close(graph);
        else if (status != BT_GRAPH_RUN_ONCE_STATUS_OK)
            give_up(graph);
    }
    return graph->graph ? graph->batch.at[graph->next++] : NULL;
}

void sd_ctf_graph_close(struct sd_ctf_graph *graph)
{
    release_batch(graph);
    SD_FREE(graph->batch);
    bt_graph_put_ref(graph->graph);
    graph->graph = NULL;
}
