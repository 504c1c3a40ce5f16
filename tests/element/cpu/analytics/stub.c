/* A stub of GstAnalytics for GStreamer older than 1.26. It has only the functions that the tests
 * and the element call. */

#include <gst/gst.h>

typedef struct {
  GQuark label;
  int x, y, width, height;
  float angle;
} Object;

typedef struct {
  GstMeta meta;
  guint count;
  Object objects[8];
} Meta;

typedef struct {
  guint id;
  Meta *meta;
} Mtd;

Meta *gst_buffer_add_analytics_relation_meta(GstBuffer *buffer);

static gboolean init(GstMeta *meta, gpointer params, GstBuffer *buffer) {
  ((Meta *) meta)->count = 0;
  return TRUE;
}

static gboolean copy(GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark kind, gpointer data) {
  Meta *dest = gst_buffer_add_analytics_relation_meta(to);
  GstMeta header = dest->meta;
  *dest = *(Meta *) meta;
  dest->meta = header;
  return TRUE;
}

Meta *gst_buffer_add_analytics_relation_meta(GstBuffer *buffer) {
  static const GstMetaInfo *info;
  static const char *tags[] = {"video", "size", "orientation", NULL};
  if (g_once_init_enter(&info)) {
    GType api = gst_meta_api_type_register("GstAnalyticsRelationMetaAPI", tags);
    g_once_init_leave(&info, gst_meta_register(api, "StubMeta", sizeof(Meta), init, NULL, copy));
  }
  return (Meta *) gst_buffer_add_meta(buffer, info, NULL);
}

gboolean gst_analytics_relation_meta_add_oriented_od_mtd(Meta *meta, GQuark label, int x, int y,
    int width, int height, float angle, float confidence, Mtd *mtd) {
  g_assert(meta->count < G_N_ELEMENTS(meta->objects));
  meta->objects[meta->count++] = (Object) {label, x, y, width, height, angle};
  return TRUE;
}

#ifndef UNREADABLE
guintptr gst_analytics_od_mtd_get_mtd_type(void) {
  return 77;
}
#endif

gboolean gst_analytics_relation_meta_iterate(Meta *meta, guintptr *next, guintptr type, Mtd *mtd) {
  *mtd = (Mtd) {(*next)++, meta};
  return type == 77 && mtd->id < meta->count;
}

GQuark gst_analytics_od_mtd_get_obj_type(Mtd *mtd) {
  return mtd->meta->objects[mtd->id].label;
}

gboolean gst_analytics_od_mtd_get_location(Mtd *mtd, int *x, int *y, int *width, int *height,
    float *confidence) {
  Object *object = &mtd->meta->objects[mtd->id];
  *x = object->x, *y = object->y, *width = object->width, *height = object->height;
  return TRUE;
}

#ifndef AXIS_ALIGNED_ONLY
gboolean gst_analytics_od_mtd_get_oriented_location(Mtd *mtd, int *x, int *y, int *width,
    int *height, float *angle, float *confidence) {
  *angle = mtd->meta->objects[mtd->id].angle;
  return gst_analytics_od_mtd_get_location(mtd, x, y, width, height, confidence);
}
#endif
